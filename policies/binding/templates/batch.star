DEPTH = params.get("depth", 1)

# EASY backfilling. This function is one scheduling pass, and is called whenever jobs arrive or end.
def schedule(s):
    reserved = 0
    for job in s.queue:
        if s.fits(job):
            s.start(job)
        elif reserved < DEPTH:
            s.reserve(job, s.earliest(job))
            reserved += 1

# To change only the order, delete schedule and keep this. The job with the lowest rank is first.
#
# def rank(job, now):
#     return job.limit - (now - job.submit)
