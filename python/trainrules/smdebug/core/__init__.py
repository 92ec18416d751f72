"""What the hooks of all frameworks share. Modules have the names that smdebug gave them."""
