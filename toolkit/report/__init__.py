"""One model of the report, and the formats that draw from it."""
