"""The words that dates are written with."""

_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari styczeń ocak январь января",
    "february februar février fevrier febrero febbraio fevereiro februari luty şubat февраль "
    "февраля",
    "march märz maerz mrz mars marzo março maart mrt marts marzec marca mart март марта",
    "april avril abril aprile kwiecień kwietnia nisan апрель апреля",
    "may mai mayo maggio maio mei maj maja mayıs май мая",  # noqa: RUF001
    "june juni juin junio giugno junho czerwiec czerwca haziran июнь июня",
    "july juli juillet julio luglio julho lipiec lipca temmuz июль июля",
    "august août aout agosto augustus augusti sierpień sierpnia ağustos август августа",
    "september septembre septiembre settembre setembro wrzesień września eylül сентябрь сентября",
    "october oktober octobre octubre ottobre outubro październik ekim октябрь октября",
    "november novembre noviembre novembro listopad listopada kasım ноябрь ноября",  # noqa: RUF001
    "december dezember desember décembre decembre diciembre dicembre dezembro grudzień grudnia "
    "aralık декабрь декабря",  # noqa: RUF001
)
MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, len(name))
    if name[:length] != "jui"
}

_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_GERMAN_WEEKDAYS = "montag dienstag mittwoch donnerstag freitag samstag sonntag"
FILLERS = {
    *(day[:length] for day in _WEEKDAYS.split() for length in (2, 3, 4, 5, 9)),
    *(day[:length] for day in _GERMAN_WEEKDAYS.split() for length in (2, 10)),
    *("st", "nd", "rd", "th", "of", "de", "er", "at", "fy", "cy", "yr", "x", "г"),  # noqa: RUF001
}

_PERIOD_WORDS = {
    "q": "q qtr quarter quartal k kv t trim trimestre 季度 분기",
    "h": "h s",
    "m": "m mm",
    "w": "w wk week kw cw 周",
}
PERIODS = {word: kind for kind, words in _PERIOD_WORDS.items() for word in words.split()}

ZONE_HOURS = {
    **{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1},
    **{"mesz": 2, "eet": 2, "eest": 3, "msk": 3, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9},
    **{"aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "hst": -10, "akst": -9, "akdt": -8},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
