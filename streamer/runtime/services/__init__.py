"""The services that join the bus to disks, brokers and databases."""
