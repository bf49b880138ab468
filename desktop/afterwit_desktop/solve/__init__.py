"""The Solve tab of the Runs screen."""
