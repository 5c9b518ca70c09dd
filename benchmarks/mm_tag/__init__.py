"""MM-Tag's accuracy and speed."""
