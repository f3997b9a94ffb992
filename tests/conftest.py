import os

from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"  # the gallery opens no window

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
