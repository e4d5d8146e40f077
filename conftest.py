import os

# A test must compute what it asserts, and leave the user's cache alone. Subprocesses inherit this.
os.environ["FQI_VERIFY_NO_CACHE"] = "1"
