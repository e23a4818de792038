"""Which targets and PTX versions have an instruction, and why."""
