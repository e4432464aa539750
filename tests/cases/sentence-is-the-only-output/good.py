import csv, sys
from datetime import date, timedelta
out = csv.writer(open("out.csv", "w"))
for row in csv.DictReader(open("orders.csv")):
    if date.fromisoformat(row["day"]) < date.today() - timedelta(days=7):
        print(f"Order {row['id']} is rather old")
    out.writerow(row.values())
