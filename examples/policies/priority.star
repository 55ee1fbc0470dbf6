# A priority rule with aging, as an order for EASY backfilling. The job with the lowest rank is first.
# A job gains one point of priority for each `aging` that it waits: priority.star:aging=30m

AGING = seconds(params.get("aging", "1h"))

def rank(job, now):
    return -(job.priority + (now - job.submit) / AGING)
