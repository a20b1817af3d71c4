add_entry:
repeat:
burst:
