"""Generated series to pretrain on. No real data enters here."""
