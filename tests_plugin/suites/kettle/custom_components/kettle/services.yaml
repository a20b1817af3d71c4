boil:
where:
