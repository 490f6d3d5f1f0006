"""--against: an audit beside an earlier one."""
