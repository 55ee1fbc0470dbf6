# Priority preemption on whole nodes: a job that does not fit requeues jobs of lower priority, the lowest first.
def schedule(s):
    running_jobs = sorted(s.running, key = lambda job: (job.priority, -job.start))
    for job in sorted(s.queue, key = lambda job: -job.priority):
        candidates = [victim for victim in running_jobs if victim.priority < job.priority]
        if s.free + sum([victim.nodes for victim in candidates]) < job.nodes:
            continue
        for victim in candidates:
            if s.free < job.nodes:
                s.explain(victim, "preempted for %s" % job.id)
                s.preempt(victim)
                running_jobs.remove(victim)
                s.wake(s.now + 1)  # The victim may fit on other nodes.
        if s.fits(job):
            s.start(job)
