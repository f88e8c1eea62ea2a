"""Each module makes one table, from its WORKLOADS: functions by name, which yield the rows."""
