set:
rename:
create:
