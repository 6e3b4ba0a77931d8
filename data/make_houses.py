"""Writes houses.csv, a made-up regression set, beside this script. It needs only Python."""

import csv
import math
import random
from pathlib import Path

ROWS = 2000
# The price of a square metre in each district, and how far from the centre the district lies.
DISTRICTS = {
    "centre": (5200, 1.5),
    "harbour": (4400, 4.0),
    "hills": (3900, 9.0),
    "suburb": (2700, 12.0),
    "village": (1900, 22.0),
}


def house(rng: random.Random) -> dict[str, object]:
    """One row. Only `random()` is drawn from, as its sequence is the same in every Python."""
    district = list(DISTRICTS)[int(rng.random() * len(DISTRICTS))]
    rate, distance = DISTRICTS[district]
    distance *= 0.5 + rng.random()
    area = round(30 + 190 * rng.random() ** 1.6)
    rooms = max(1, round(area / 30 + 2 * rng.random() - 1))
    age = int(110 * rng.random())
    garden = rng.random() < 0.15 + distance / 30

    # New houses and period houses both cost more, which no straight line can express.
    period = 1.3 if age < 12 else 1.2 if age > 80 else 0.9
    price = rate * area * period * (1.12 if garden else 1.0) * math.exp(-distance / 80)
    price *= 1 + 0.15 * (rng.random() + rng.random() - 1)
    return {
        "area_m2": area,
        "rooms": rooms,
        "age_years": "" if rng.random() < 0.04 else age,
        "distance_km": round(distance, 1),
        "district": district,
        "garden": "yes" if garden else "no",
        "price": round(price / 100) * 100,
    }


def main() -> None:
    rng = random.Random(1)
    houses = [house(rng) for _ in range(ROWS)]
    with Path(__file__).with_name("houses.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(houses[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(houses)


if __name__ == "__main__":
    main()
