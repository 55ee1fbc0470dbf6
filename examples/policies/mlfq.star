# A multilevel feedback queue, on the CPU machine. A process is demoted when it has used that level's quantum.
QUANTA = [2, 4, 8]

# Returns the level of job, and its remaining quantum. Both are derived from job.time_run.
def compute_level(job):
    used_time = job.time_run
    for level, quantum in enumerate(QUANTA[:-1]):
        if used_time < quantum:
            return level, quantum - used_time
        used_time = round(used_time - quantum, 6)
    return len(QUANTA) - 1, QUANTA[-1] - round(used_time % QUANTA[-1], 6) or QUANTA[-1]

def schedule(s):
    # A preempted process keeps its position at the head of its level.
    is_preempted = s.memory.setdefault("preempted", {})
    running_jobs = sorted(s.running, key = lambda job: compute_level(job)[0])
    for job in sorted(s.queue, key = lambda job: (compute_level(job)[0], job.id not in is_preempted)):
        level, time_slice = compute_level(job)
        if not s.free:
            if not running_jobs or compute_level(running_jobs[-1])[0] <= level:
                return
            victim = running_jobs.pop()
            s.explain(victim, "%s is at a higher level" % job.id)
            s.preempt(victim)
            is_preempted[victim.id] = True
        is_preempted.pop(job.id, None)
        s.start(job, time_slice = time_slice)
