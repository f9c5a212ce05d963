"""Tables of the registry, as the specs of tables and plots read them."""
