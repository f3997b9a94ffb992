"""From the configuration to the settings of each job. No job imports this package."""
