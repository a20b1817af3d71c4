announce:
offer_builder:
