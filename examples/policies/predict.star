# EASY that backfills by prediction: a job's estimate is the mean of its user's last two runtimes.
# Reservations still use limits, and an underestimate can delay one: try `break delayed`.

def schedule(s):
    for job in s.finished:
        s.memory[job.user] = s.memory.get(job.user, [])[-1:] + [job.runtime]

    blocked_job = None
    for job in s.queue:
        last_runtimes = s.memory.get(job.user, [job.limit])
        if s.fits(job, estimate = min(sum(last_runtimes) / len(last_runtimes), job.limit)):
            s.start(job)
        elif not blocked_job:
            blocked_job = job
            s.reserve(job, s.earliest(job))
