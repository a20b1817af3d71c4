"""No platform: Home Assistant would call async_pre_backup in one."""
