"""The insights screen: charts that click through to their records."""
