"""Five real members under real faults, and checks of what their clients saw."""
