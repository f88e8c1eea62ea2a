"""pgfit's benchmark: whole queries, timed beside the fastest peer's fit alone."""
