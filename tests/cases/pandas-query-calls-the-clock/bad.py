import pandas as pd
def recent(df):
    return df.query("placed_at > @pd.Timestamp.now()")  # expect: filter
