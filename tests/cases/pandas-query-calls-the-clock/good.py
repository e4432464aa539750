import pandas as pd
def due(df):
    return df.query("due_at > @pd.Timestamp('2024-03-10') and mode == 'now' and tab == 'today'")
