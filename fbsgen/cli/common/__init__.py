"""What several commands share: their flags, their input and their printing."""
