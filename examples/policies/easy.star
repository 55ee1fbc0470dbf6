# EASY backfilling (Lifka 1995): reserve for the first blocked job, and start the jobs that do not delay it.

def schedule(s):
    blocked_job = None
    for job in s.queue:
        if s.fits(job):
            s.start(job)
        elif not blocked_job:
            blocked_job = job
            s.reserve(job, s.earliest(job))
