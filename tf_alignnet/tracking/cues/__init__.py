"""What speaks for or against a link, one module a cue. `catalogue` says how to add one."""
