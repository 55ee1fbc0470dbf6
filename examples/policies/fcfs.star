# First come, first served: no job starts ahead of a job that does not fit.

def schedule(s):
    for job in s.queue:
        if not s.fits(job):
            break
        s.start(job)
