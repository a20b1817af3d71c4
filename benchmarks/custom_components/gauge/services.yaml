add_entry:
repeat:
burst:
speak:
transcribe:
