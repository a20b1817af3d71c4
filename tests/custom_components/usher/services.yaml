peek:
renew:
quit:
