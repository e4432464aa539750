import csv, sys
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Callable
@dataclass
class Pruner:
    clock: Callable[[], datetime] = datetime.utcnow
    def keep(self, rows):
        return [r for r in rows if datetime.fromisoformat(r["at"]) > self.clock() - timedelta(days=3)]
csv.writer(sys.stdout).writerows(Pruner(clock=lambda: datetime.fromisoformat(sys.argv[1])).keep(csv.DictReader(sys.stdin)))
