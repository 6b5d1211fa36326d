"""Made-up numbers in the layouts that agencies, banks, shops, loggers and spreadsheets export."""
# ruff: noqa: E501  (the lines of these files are kept whole)

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

HOURS = pd.date_range("2023-01-30", periods=72, freq="h")
HALF_HOURS = pd.date_range("2023-01-30", periods=144, freq="30min")
MINUTES = pd.date_range("2023-01-30 23:30", periods=60, freq="min")
DAYS = pd.date_range("2023-01-02", periods=45)
WEEKDAYS = pd.bdate_range("2023-01-02", periods=45)
WEEKS = pd.date_range("2020-10-05", periods=40, freq="7D")
MONTHS = pd.date_range("2019-01-01", periods=48, freq="MS")
QUARTERS = pd.date_range("2015-01-01", periods=28, freq="QS")
YEARS = pd.date_range("1995-01-01", periods=26, freq="YS")
GERMAN = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
POLISH = "sty lut mar kwi maj cze lip sie wrz paź lis gru"


class Amount(float):
    def __format__(self, spec):
        """A spec that starts with ~ swaps points and commas."""
        text = format(float(self), spec.removeprefix("~") or ".1f")
        return text.translate(str.maketrans(".,", ",.")) if spec[:1] == "~" else text


def time_fields(t, step):
    return {
        **{"t": t, "end": t + step, "before": t - step, "last_month": t + pd.Timedelta("70D")},
        **{"hour_ending": t.hour or 24, "unix": int(t.timestamp())},
        **{"year_after": t.year + 1, "next": (t.year + 1) % 100},
        **{"german": GERMAN.split()[t.month - 1], "polish": POLISH.split()[t.month - 1]},
        **{"korean": ("오전", "오후")[t.hour // 12], "spanish": ("a. m.", "p. m.")[t.hour // 12]},
        "serial": (t.tz_localize(None) - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D"),
        "year_once": t.year if t.month == 1 else "",
        "decimal_year": t.year + (t.month - 0.5) / 12,
        "period": 2 * t.hour + t.minute // 30 + 1,
    }


@dataclass
class Export:
    """`row` is formatted with a time t, its value v, another number w and a series s."""

    name: str
    times: pd.DatetimeIndex
    head: str
    row: str
    foot: str = ""
    target: str | None = None  # the one to check, where several columns are forecast
    series: tuple[str, ...] = ("",)
    options: dict = field(default_factory=dict)
    encoding: str = "utf-8"
    across: tuple[str, str] | None = None  # the header and cell of each column, for [] in a line
    width: int | None = None  # the cells of one row, if not all times

    def values(self, index):
        return np.random.default_rng(index).integers(900, 4000, len(self.times)).astype(float)

    def fields(self, index):
        step, name = self.times[1] - self.times[0], self.series[index]
        for i, (t, v) in enumerate(zip(self.times, self.values(index), strict=True)):
            yield time_fields(t, step) | {
                **{"v": Amount(v), "w": Amount(v % 83 + 0.25), "s": name, "k": index + 1},
                **{"n": i + 1, "record": i + 5120, "spread": i % 3 + 1, "flag": "  pe  b"[i % 7]},
                "s_once": "" if i else name,
                "star": "*" * (i > len(self.times) - 9),
                "remark": "  Provisional" * (i > len(self.times) - 4),
            }

    def content(self):
        head, lines = self.head, []
        for index in range(len(self.series)):
            cells = list(self.fields(index))
            width = (self.width or len(cells)) if self.across else 1
            for at in range(0, len(cells), width):
                line = self.row.format(**cells[at])
                if self.across:
                    run = cells[at : at + width]
                    titles, row = ("".join(form.format(**c) for c in run) for form in self.across)
                    head, line = head.replace("[]", titles), line.replace("[]", row)
                lines.append(line)
        return "\n".join([*([head] if head else []), *lines, self.foot]).encode(self.encoding)


def column(name, times, form, header="when"):
    return Export(name, times, f"{header};y", form + ";{v}")


def amounts(name, form):
    return Export(name, DAYS, "date\tamount", "{t:%F}\t" + form)


PLACES = ("AT", "BE", "NA")
# fmt: off
AGENCIES = [
    Export("years across, four lines down", YEARS,
           '"Data Source","Indicators",\n\n"Last Updated Date","2024-06-28",\n\n'
           '"Country Name","Country Code","Indicator Name","Indicator Code",[]',
           '"{s}","{s}X","GDP (current US$)","NY.GDP",[]', series=PLACES,
           across=('"{t:%Y}",', '"{v}",')),
    Export("years with codes across", YEARS, "Series Name,Series Code,Country Name[]",
           "Population,SP.POP,{s}[]", ",,\n,,\nData from database: Indicators,,\n"
           "Last Updated: 06/28/2024,,\n", series=PLACES, across=(",{t:%Y} [YR{t:%Y}]", ",{v}")),
    Export("status letters after values", MONTHS, "freq,unit,geo\\TIME_PERIOD[]", "M,PC,{s}[]",
           series=PLACES, across=("\t{t:%Y-%m} ", "\t{v} {flag}")),
    Export("statistical exchange, yearly", YEARS,
           "DATAFLOW,LAST UPDATE,freq,unit,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG",
           "ESTAT:NAMA(1.0),12/03/24 23:00:00,A,EUR,{s},{t:%Y},{v},{flag}", series=PLACES),
    Export("statistical exchange, quarterly", QUARTERS,
           "STRUCTURE,REF_AREA,Reference area,TIME_PERIOD,Time period,OBS_VALUE,Observation value,"
           "UNIT_MULT,DECIMALS", "DATAFLOW,{s},Land {k},{t:%Y}-Q{t.quarter},,{v},,6,1",
           series=PLACES),
    Export("details above, no header", MONTHS,
           '"Title","CPI INDEX 00: ALL ITEMS"\n"CDID","D7BT"\n"Source dataset ID","MM23"\n'
           '"PreUnit",""\n"Unit","Index, base year = 100"\n"Release date","20-11-2024"\n'
           '"Next release","18 December 2024"\n"Important notes",', '"{t:%Y %^b}","{v}"'),
    Export("years, then quarters, then months", MONTHS,
           '"Title","CPI"\n"Unit","Index"\n'
           + "".join(f'"{year}","7.5"\n' for year in range(2019, 2023))
           + "\n".join(f'"{y} Q{q}","7.{q}"' for y in range(2019, 2023) for q in (1, 2, 3, 4)),
           '"{t:%Y %^b}","{v}"'),
    Export("year and period code", MONTHS, "series_id        \tyear\tperiod\t  value\tfootnote_codes",
           "{s}      \t{t:%Y}\tM{t:%m}\t  {v}\t", "AT\t2022\tM13\t  5.5\t\n", series=PLACES),
    Export("months across, then yearly means", MONTHS, "Land-Ocean: Global Means\nYear[],J-D,DJF",
           "{t:%Y}[],{w},***", across=(",{t:%b}", ",{v}"), width=12),
    Export("months across, aligned", MONTHS, "Mean temperature\nIn tenths\n\n year[]    ann",
           " {t:%Y}[]  {w}", across=("    {t:%b}", " {v}"), width=12),
    Export("quarters across", QUARTERS, "Year[],Total", "{t:%Y}[],{w}",
           across=(",Q{t.quarter}", ",{v}"), width=4),
    Export("years above quarters", QUARTERS,
           "Table 1.1.5. Product\n[Billions of dollars]\nLine,"
           + "".join(f",{year},,," for year in range(2015, 2022)) + "\nLine,[]", "{k},{s}[]",
           "Legend / Footnotes:\n", series=PLACES, across=(",Q{t.quarter}", ",{v}")),
    Export("hours across", HOURS + pd.Timedelta("1h"), "zone_id,year,month,day[]",
           "{s},{t:%Y,%-m,%-d}[]", series=("1", "2"), across=(",h{hour_ending}", ',"{v:,.0f}"'), width=24),
    Export("half hours across", HALF_HOURS, "Meter,Date[]", "{s},{t:%d/%m/%Y}[]",
           across=(",{t:%H:%M}", ",{v}"), width=48, series=("m1", "m2")),
    Export("stations", DAYS, '"STATION","NAME","LATITUDE","DATE","PRCP","PRCP_ATTRIBUTES","TMAX"',
           '"{s}","PARK {k}, NY US","4{k}.77","{t:%F}","{w}",",,W,2400","{v}"', target="TMAX",
           series=("USW001", "USW002")),
    Export("padded, with an end mark", HOURS, "STATIONS_ID;MESS_DATUM;QN_9;TT_TU;RF_TU;eor",
           "        433;{t:%Y%m%d%H};    3;  {v};  {w};eor", target="TT_TU"),
    Export("header in a comment", DAYS, "# SOURCE: WEATHER SERVICE\n# TG : mean, in 0.1 C\n#\n"
           "# STN,YYYYMMDD,   TG,   RH\n", "  260,{t:%Y%m%d}, {v:.0f},  {w:.0f}", target="TG"),
    Export("header in a comment, with hours", HOURS + pd.Timedelta("1h"), "# STN,YYYYMMDD,   HH,    T",
           "  260,{before:%Y%m%d},   {hour_ending}, {v:.0f}", target="T"),
    Export("aligned, with marks and remarks", MONTHS,
           "Heathrow\nLocation 507800E 176700N, Lat 51.479 Lon -0.449, 25m amsl\n"
           "Estimated data is marked with a * after the value.\n"
           "   yyyy  mm   tmax    tmin      af\n              degC    degC    days",
           "   {t:%Y}  {t.month:2}  {v}{star}   {w}     ---{remark}", target="tmax"),
    Export("a row of field widths", DAYS, "# Data for the following 1 site(s)\n#\n"
           "agency_cd\tsite_no\tdatetime\t149_00060\t149_00060_cd\n5s\t15s\t20d\t14n\t10s",
           "USGS\t01646500\t{t:%F}\t{v:.0f}\tA", target="149_00060"),
    Export("buoy", HOURS, "#YY  MM DD hh mm WDIR WSPD\n#yr  mo dy hr mn degT m/s",
           "{t:%Y %m %d %H %M} {v:.0f}  {w}", target="WDIR"),
    Export("a header block", DAYS, "-BEGIN HEADER-\nDates (month/day/year): 01/02/2023 through "
           "02/15/2023\nLocation: Latitude  52.5   Longitude 13.4\n-END HEADER-\nYEAR,DOY,T2M",
           "{t:%Y,%-j},{v}"),
    Export("a small table above", HOURS, "latitude,longitude,elevation,utc_offset_seconds,timezone,"
           "timezone_abbreviation\n52.52,13.41,38.0,0,GMT,GMT\n\ntime,temperature_2m (°C)",
           "{t:%FT%H:%M},{v}"),
    Export("date and its parts", DAYS, '"Longitude (x)","Latitude (y)","Station Name","Climate ID",'
           '"Date/Time","Year","Month","Day","Max Temp (°C)","Max Temp Flag"',
           '"-79.4","43.6","CITY","6158355","{t:%F}","{t:%Y}","{t:%m}","{t:%d}","{v}",""'),
    Export("codes beside names", MONTHS, '"REF_DATE","GEO","DGUID","UOM_ID","VECTOR","COORDINATE",'
           '"VALUE","STATUS"', '"{t:%Y-%m}","{s}","2016A{k}","17","v4{k}","{k}.2","{v}",""',
           series=PLACES),
    Export("the year written once", MONTHS, "Tabelle: 61111-0002\nPreisindex: Monate;;;\n"
           ";;Preisindex;Veränderung\n;;2020=100;in (%)", "{year_once};{german};{v:~.1f};+{w:~.1f}",
           "__________\n© Statistisches Amt, 2024\nStand: 12.03.2024 / 10:11:12\n",
           target="Preisindex", encoding="cp1252"),
    Export("no header, year and month", MONTHS, "", "{t:%Y;%m};{decimal_year:.3f}; {v}; -1.0;1",
           target="column_4"),
    Export("no header, year, month and day", DAYS, "", "{t:%Y %m %d}  {v}"),
    Export("entities and years", YEARS, "Entity,Code,Year,Life expectancy", "{s},C{k},{t:%Y},{v}",
           series=PLACES),
    Export("an update stamp beside years", YEARS, "year,births,updated",
           "{t:%Y},{v},2024-0{spread}-01"),
    Export("year and week", WEEKS, "VISITS REPORTED BY PROVIDERS\nREGION TYPE,REGION,YEAR,WEEK,"
           "AGE 25-64,ILITOTAL", "National,X,{t:%G,%-V},X,{v:.0f}"),
    Export("a caption below", MONTHS, '"Month","Sales: monthly totals. Jan 19 ? Dec 22"',
           '"{t:%Y-%m}",{v}', "\nSales: monthly totals. Jan 19 ? Dec 22\n\n"),
    Export("regions, then month ends", MONTHS + pd.offsets.MonthEnd(),
           "RegionID,SizeRank,RegionName,RegionType,StateName[]", '{s},{k},"Town {k}, NY",msa,NY[]',
           series=("102001", "394913"), across=(",{t:%F}", ",{v}")),
    Export("Japanese, with a stamp above", HOURS, "2023/2/2 5:40 UPDATE\n\nDATE,TIME,実績(万kW)",
           "{t:%Y/%-m/%-d,%-H:%M},{v:.0f}", encoding="cp932"),
    Export("years after a word", YEARS, "NAME[]", "{s}[]", series=PLACES, across=(",POP{t:%Y}", ",{v}")),
    Export("nine rows of details", MONTHS, ",Employed,Jobless\nUnit,000,000\nSeries Type,Trend,Trend\n"
           "Collection Month,1,1\nSeries Start,Jan-2019,Jan-2019\nNo. Obs,48,48\nSeries ID,A1,A2",
           "{t:%b-%Y},{v},{w}", target="A1"),
    Export("sunrise beside the date", DAYS, "date,sunrise,temp", "{t:%F},06:{spread}5,{v}"),
    Export("a minimum beside the hour", HOURS, "year,month,day,hour,min,max", "{t:%Y,%m,%d,%H},{spread},{v}",
           target="max"),
]
BANKS = [
    Export("series details in rows", WEEKDAYS, '"Series Description","Yield, 10-year"\n'
           '"Unit:","Percent:_Per_Year"\n"Multiplier:","1"\n"Currency:","NA"\n'
           '"Unique Identifier: ","H15/RIFL"\n"Time Period","RIFL_N.B"', "{t:%F},{v}"),
    Export("details below the names", WEEKDAYS, '"",BBEX3.D.USD,BBEX3.D.USD_FLAGS\n'
           '"",Reference rate / EUR 1 = USD,\nDecimals,4,\nTime format code,P1D,\nunit,USD,\n'
           "unit multiplier,One,\nlast update,2024-03-12 16:01:02,", "{t:%F},{v},",
           '"",Comment: collected at 14:15,\n'),
    Export("two spellings of the date", WEEKDAYS, '"DATE","TIME PERIOD","US dollar/Euro"',
           '"{t:%F}","{t:%d %b %Y}","{v}"'),
    Export("maturities", WEEKDAYS, 'Date,"1 Mo","2 Mo","1 Yr","10 Yr"', "{t:%m/%d/%Y},{w},{w},{v},{w}",
           target="1 Yr"),
    Export("maturities as numbers", WEEKDAYS, "Date,1,2,5,10", "{t:%F},{w},{w},{v},{w}", target="5"),
    Export("a yearly table below", MONTHS, "This file was created using the 202401 database.\n"
           "The return is from Smith and Associates, Inc.\n\n,Mkt-RF,SMB", "{t:%Y%m},  {v},   {w}",
           "\n Annual Factors: January-December \n,Mkt-RF,SMB\n"
           + "".join(f"  {year},   29.47,   -2.04\n" for year in range(2019, 2023))
           + "\nCopyright 2024\n", target="Mkt-RF"),
    Export("three header rows", WEEKDAYS, "Price,Close,High\nTicker,ACME,ACME\nDate,,",
           "{t:%F},{v},{w}", target="Close"),
    Export("dollars", WEEKDAYS, "Date,Close/Last,Volume", "{t:%m/%d/%Y},${v},{n}7{n}",
           target="Close/Last"),
    Export("names in angle brackets", HOURS, "<DATE>\t<TIME>\t<OPEN>\t<VOL>",
           "{t:%Y.%m.%d\t%T}\t{v}\t0", target="<OPEN>"),
    Export("compact date and time", HOURS, "<TICKER>,<PER>,<DATE>,<TIME>,<CLOSE>",
           "ACME,60,{t:%Y%m%d,%H%M%S},{v}"),
    Export("candles with no header", HOURS.tz_localize("UTC"), "", "{unix}000,{v},{w},{unix}999,0",
           target="column_2"),
    Export("an address above", DAYS, "https://www.example.com\nunix,date,symbol,close",
           "{unix}000,{t:%F %T},BTC/USD,{v}"),
    Export("a statement", DAYS, '"Konto:";"DE02 1203 0000";\n\n"Von:";"02.01.2023";\n'
           '"Kontostand vom 15.02.2023:";"1.234,56 EUR";\n\n'
           '"Buchungstag";"Wertstellung";"Verwendungszweck";"Betrag (EUR)";',
           '"{t:%d.%m.%Y}";"{end:%d.%m.%Y}";"Miete; Nr. {n}";"{v:~,.2f}";', encoding="cp1252"),
    Export("a statement with balances", DAYS, "Description,,Summary Amt.\n"
           'Beginning balance as of 01/02/2023,,"1,000.00"\nTotal credits,,"5,000.00"\n\n'
           "Date,Description,Amount,Running Bal.", '{t:%m/%d/%Y},"SHOP {n}","{v:,.2f}","{w}"',
           target="Amount"),
    Export("a comma after each row only", DAYS, "Details,Posting Date,Amount,Check or Slip #",
           "DEBIT,{t:%m/%d/%Y},{v},,"),
]
POWER = [
    Export("an interval for a time", HOURS, '"Time (CET/CEST)","Actual Total Load [MW]"',
           '"{t:%d.%m.%Y %H:%M} - {end:%d.%m.%Y %H:%M}","{v:.0f}"'),
    Export("an interval of the day", HOURS, "Date;Hours;Price", "{t:%d-%m-%Y;%H} - {end:%H};{v:~.2f}"),
    Export("an interval of clock times", HALF_HOURS, "Date,Interval,Calls",
           "{t:%F,%H:%M}-{end:%H:%M},{v}"),
    Export("from and to", HOURS, "Datum von;Datum bis;Netzlast [MWh]",
           "{t:%d.%m.%Y %H:%M};{end:%d.%m.%Y %H:%M};{v:~,.2f}", encoding="utf-8-sig"),
    Export("settlement periods", HALF_HOURS, "SETTLEMENT_DATE,SETTLEMENT_PERIOD,ND",
           "{t:%d-%^b-%Y},{period},{v:.0f}"),
    Export("the value first", HALF_HOURS.tz_localize("UTC"), "Consumption (kWh), Start, End",
           "{v}, {t:%FT%T}+00:00, {end:%FT%T}+00:00"),
    Export("a customer above", HOURS, 'Name,A CUSTOMER\nAddress,"1 MAIN ST, TOWN"\n'
           "Account Number,1234567\nService,Service 1\n\nTYPE,DATE,START TIME,END TIME,USAGE,UNITS,"
           "COST,NOTES", "Electric usage,{t:%F,%H:%M,%H}:59,{v},kWh,${w},", target="USAGE"),
    Export("an hour by another name", HOURS, "OPR_DT,OPR_HR,MW", "{t:%F,%-H},{v}"),
    Export("an hour beside the date", HOURS, "instant,dteday,season,yr,mnth,hr,holiday,cnt",
           "{n},{t:%F},1,0,{t:%-m,%-H},0,{v:.0f}", target="cnt"),
    Export("a zone's name beside the time", HOURS, "Time Stamp,Time Zone,Name,Load",
           "{t:%m/%d/%Y %T},E{spread}T,{s},{v}", series=("WEST", "EAST")),
]
LOGGERS = [
    Export("four header rows", MINUTES, '"TOA5","Site","CR1000","1234","Std.32","CPU:a.CR1","55",'
           '"Min"\n"TIMESTAMP","RECORD","BattV","AirT"\n"TS","RN","Volts","Deg C"\n"","","Smp","Avg"',
           '"{t:%F %T}",{record},{w},{v}', target="AirT"),
    Export("a plot title", MINUTES, '"Plot Title: 2012"\n"#","Date Time, GMT-05:00",'
           '"Temp, °C (LGR S/N: 2012)","Coupler Attached (LGR S/N: 2012)"',
           "{n},{t:%m/%d/%y %I:%M:%S %p},{v},", encoding="utf-8-sig"),
    Export("annotated", MINUTES.tz_localize("UTC"), "#group,false,false,true,true,false,false,true\n"
           "#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string\n"
           "#default,mean,,,,,,\n,result,table,_start,_stop,_time,_value,host",
           ",,{k},2023-01-30T00:00:00Z,2023-02-01T00:00:00Z,{t:%FT%TZ},{v},{s}", series=("a", "b")),
    Export("a separator line", MINUTES, 'sep=;\n"Time";"used"', "{t:%F %T};{v} MiB"),
    Export("entry numbers", MINUTES.tz_localize("UTC"), "created_at,entry_id,field1,latitude",
           "{t:%F %H:%M}:0{spread} UTC,{record},{v},"),
    Export("a query's grid", DAYS, "    day     | total \n------------+-------", " {t:%F} | {v}",
           "(45 rows)\n\n"),
    Export("a query's dashes", DAYS, "day        total\n---------- -----------", "{t:%F}      {v}",
           "\n(45 rows affected)\n"),
    Export("a boxed grid", DAYS, "+------------+--------+\n| day        | total  |\n"
           "+------------+--------+", "| {t:%F} | {v} |", "+------------+--------+\n"),
    Export("aligned, with a space in the time", HOURS, "timestamp            load",
           "{t:%F %T}  {v}"),
    Export("aligned, with spaces in the names", DAYS, "Order date    Net sales    Sales tax",
           "{t:%F}       {v}        {w}", target="Net sales"),
    Export("padded with zero bytes", MINUTES, "time,level", "{t:%F %T},{v}", "\0" * 300),
    Export("an end-of-file mark", DAYS, "date,level", "{t:%F},{v}", "\x1a"),
]
SHOPS = [
    Export("visits with a total", DAYS, "# ------------\n# All Web Site Data\n# 20230102-20230215\n"
           "# ------------\n\nDay Index,Users", '{t:%-m/%-d/%y},"{v:,.0f}"', ',"98,765"\n'),
    Export("a campaign report", DAYS, 'Campaign report\n"January 2, 2023 - February 15, 2023"\n'
           "Day\tCampaign\tCurrency\tClicks", '{t:%F}\t{s}\tUSD\t"{v:,.0f}"',
           "Total: Account\t --\tUSD\t99\nTotal: Search\t --\tUSD\t99\n", series=("a", "b"),
           encoding="utf-16"),
    Export("stores and weekdays", DAYS, '"Store","DayOfWeek","Date","Sales","Open","StateHoliday"',
           '{s},{t:%u,%F},{v:.0f},1,"0"', series=("1", "2", "10")),
    Export("a pivot table", MONTHS, "Sum of Sales,Column Labels\nRow Labels[],Grand Total",
           "{s}[],99", "Grand Total" + ",7" * 49 + "\n", series=PLACES, across=(",{t:%b-%y}", ",{v}")),
    Export("a name written once", MONTHS, "Region,Month,Sales", "{s_once},{t:%b %Y},{v}",
           series=PLACES),
    Export("subtotals", MONTHS, "Region,Month,Sales", "{s},{t:%b %Y},{v}",
           "NA Total,,99\nGrand Total,,99\n", series=PLACES),
    Export("away from the corner", DAYS, ",,,\n,Sales report,,\n,,,\n,Date,Units,", ",{t:%d/%m/%Y},{v},",
           ",,,\n,Total,99,\n,,,\n"),
    Export("notes beside the table", DAYS, "Date,Units,,Checked by accounts", "{t:%F},{v},,"),
    Export("each line in quotes", DAYS, '"date,sales"', '"{t:%F},{v}"'),
    Export("a weekday beside the date", DAYS, "Day,Date,Covers", "{t:%a,%d-%b-%y},{v}"),
    Export("a week's number and its date", WEEKS, "Week,Week commencing,Orders", "{t:%V,%d/%m/%Y},{v}"),
    Export("single quotes", DAYS, "'date','sales'", "'{t:%F}','{v}'"),
    Export("cells kept as text", DAYS, "sku,date,sales", '="{s}",{t:%F},{v}', series=("007", "08")),
    Export("a numbered branch last", DAYS, "date,sales,price,branch", "{t:%F},{v:.0f},{w},{s}",
           series=("1", "2", "3"), target="sales"),
    Export("parts with one stem", MONTHS, "OrderYear,OrderMonth,Orders", "{t:%Y,%-m},{v}"),
    Export("a duration beside the date", DAYS, "Date,Visits,Avg. Duration", "{t:%F},{v},00:0{spread}:10"),
    Export("a second table", DAYS, "Date,Users", "{t:%F},{v}", "\nCountry,Users,Share\n" + "US,5,2\n" * 9),
    Export("statistics below", DAYS, "Date,Units", "{t:%F},{v}", "Min,1\nMax,9\nMedian,4\nStd dev,2\n"),
    Export("roubles", DAYS, "Дата;Продажи", "{t:%d.%m.%Y};{v:~.2f} руб."),  # noqa: RUF001
    Export("line ends converted twice", DAYS, "date,sales\r\r", "{t:%F},{v}\r\r"),
]
SPELLINGS = [
    column("financial years", YEARS, "{t:%Y}-{next:02}"),
    column("financial years that pass for months", YEARS[6:16], "{t:%Y}/{next:02}"),
    column("financial years in full", YEARS, "{t:%Y}/{year_after}"),
    column("FY", YEARS, "FY{t:%Y}"),
    column("FY, short", YEARS, "FY{t:%y}"),
    column("years with notes", YEARS, "{t:%Y}{star}", "year"),
    column("months with notes", MONTHS, "{t:%Y %B}{star}"),
    column("MM", MONTHS, "{t:%YMM%m}"),
    column("K for quarter", QUARTERS, "{t:%Y}K{t.quarter}"),
    column("Quartal", QUARTERS, "{t.quarter}. Quartal {t:%Y}"),
    column("Chinese quarters", QUARTERS, "{t:%Y}年第{t.quarter}季度"),
    column("Chinese months", MONTHS, "{t:%Y年%m月份}"),
    column("a quarter's months", QUARTERS, "{t:%b}-{last_month:%b %Y}"),
    column("year and month with a point", MONTHS, "{t:%Y.%m}", "Date"),
    column("month and year with a point", MONTHS, "{t:%m.%Y}", "Monat"),
    column("year and quarter with a point", QUARTERS, "{t:%Y}.{t.quarter}", "quarter"),
    column("year and week run together", WEEKS, "{t:%G%V}", "week"),
    column("year and week with a dash", WEEKS, "{t:%G-%V}", "year_week"),
    column("year, then month name", MONTHS, "{t:%y-%b}"),
    column("Polish months", DAYS, "{t:%d} {polish} {t:%Y}"),
    column("week ending", WEEKS, "w/e {t:%d/%m/%Y}"),
    column("a range of days", WEEKS, "{t:%d/%m/%Y}-{end:%d/%m/%Y}"),
    column("day first, run together", DAYS, "{t:%d%m%Y}", "date"),
    column("two-digit years, run together", DAYS, "{t:%y%m%d}", "date"),
    column("Oracle", HOURS, "{t:%d-%^b-%y %I.%M.%S.000000 %p}"),
    column("SAS", HOURS, "{t:%d%^b%Y:%T}"),
    column("web log", HOURS.tz_localize("-07:00"), "[{t:%d/%b/%Y:%T %z}]"),
    column("JavaScript", HOURS.tz_localize("+01:00"), "{t:%a %b %d %Y %T GMT%z} (Central Time)"),
    column("Go", HOURS.tz_localize("+01:00"), "{t:%F %T %z} CET"),
    column("Java", HOURS.tz_localize("+01:00"), "{t:%FT%H:%M}+01:00[Europe/Berlin]"),
    column("Unix date", HOURS.tz_localize("UTC"), "{t:%a %b %e %T UTC %Y}"),
    column("compact with a colon", HOURS, "{t:%Y%m%d:%H%M}"),
    column("compact with a T", HOURS, "{t:%Y%m%dT%H%M}"),
    column("a file name's stamp", HOURS, "{t:%F_%H-%M-%S}"),
    column("an hour alone", HOURS, "{t:%d/%m/%Y %H}"),
    column("the time first", HOURS, "{t:%H:%M %d/%m/%Y}"),
    column("Korean", HOURS, "{t:%Y. %-m. %-d.} {korean} {t:%-I:%M:%S}"),
    column("Chinese hours", HOURS, "{t:%Y年%-m月%-d日%-H时%M分}"),
    column("Spanish halves of the day", HOURS, "{t:%d/%m/%Y %I:%M} {spanish}"),
    column("serials", HOURS, "{serial:.5f}", "Date"),
    amounts("accounting", " $ {v:,.2f} "),
    amounts("credit", "{v:,.2f} CR"),
    amounts("a footnote", "{v:,.0f}[{spread}]"),
    amounts("a unit with no space", "{v}kWh"),
    amounts("degrees", "{v}°C"),
    amounts("another currency", "R {v:,.2f}"),
    amounts("a currency code", "MXN {v:,.2f}"),
    amounts("whole francs", "{v:.0f}.-"),
]
# fmt: on
EXPORTS = [*AGENCIES, *BANKS, *POWER, *LOGGERS, *SHOPS, *SPELLINGS]


@pytest.mark.parametrize("export", EXPORTS, ids=lambda export: export.name)
def test_an_export_reads_as_its_numbers_and_times(read, export):
    panel = read(export.content(), **export.options).panel
    panel = panel.select(np.flatnonzero(panel.targets == (export.target or panel.targets)))
    assert len(panel) == len(export.series)
    for i in range(len(panel)):
        ids = {part for column in panel.ids.values() for part in column[i].split(",")}
        [index] = [n for n, name in enumerate(export.series) if name in ids or not name]
        np.testing.assert_array_equal(panel.series(i), export.values(index))
        times = panel.calendar.times(panel.starts[i] + np.arange(len(export.times)))
        assert list(times) == list(export.times)


def test_a_raised_footnote_is_no_digit(read):
    long = read("year,tonnes\n2020,101\n2021,102¹\n2022,103 ²⁾\n2023³,104\n")
    wide = read("area,2020,2021,2022,2023¹\nChad,101,102,103,104\n")
    for result in (long, wide):
        assert result.values == [101, 102, 103, 104]
        assert result.following(1) == ["2024-01-01"]


def test_the_same_words_before_every_time(read, refusal):
    quarters = [f"2023K{quarter}" for quarter in (1, 2, 3, 4)]
    persons, homes = (";".join(f"{word} {q}" for q in quarters) for word in ("Persons", "Homes"))
    result = read(f"region;{persons}\nOslo;5;6;8;7\nViken;15;16;18;17\n")
    assert result.series == {"Oslo": [5, 6, 8, 7], "Viken": [15, 16, 18, 17]}
    assert result.following(1) == ["2024-01-01"]
    two = f"region;{persons};{homes}\nOslo;5;6;8;7;1;2;4;3\nViken;15;16;18;17;2;3;5;4\n"
    assert "cannot tell which" in refusal(two)


def test_years_with_a_column_of_flags_each(read):
    years = range(2000, 2024)
    lines = ["Area," + ",".join(f"Y{year},Y{year}F" for year in years)]
    series = {"Chad": [100 + i * i for i in range(24)], "Mali": [900 - i * i for i in range(24)]}
    lines += [f"{area}," + ",".join(f"{v},A" for v in values) for area, values in series.items()]
    result = read("\n".join(lines))
    assert result.series == series
    assert result.following(1) == ["2024-01-01"]


def test_a_partitions_name_is_the_id_before_its_files(read):
    days = pd.date_range("2024-01-01", periods=3)
    frame = pd.DataFrame({"date": [*days] * 2, "s": [*"aaabbb"], "y": [5, 7, 6, 15, 17, 16]})
    frame.to_parquet("table", partition_cols=["s"])
    assert read("table").series == {"a": [5, 7, 6], "b": [15, 17, 16]}


def test_quarters_in_roman_numerals(read):
    result = read("Year,Quarter,v\n2022,III,5\n2022,IV,7\n2023,I,6\n2023,II,9\n2023,III,8\n")
    assert result.values == [5, 7, 6, 9, 8]
    assert result.following(1) == ["2023-10-01"]
