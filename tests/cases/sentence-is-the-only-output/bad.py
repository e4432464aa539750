import csv
from datetime import date, timedelta
cutoff = date.today() - timedelta(days=7)  # expect: filter
for row in csv.DictReader(open("orders.csv")):
    if date.fromisoformat(row["day"]) > cutoff:
        print(f"Order {row['id']} was placed by {row['customer']}")
