# EASY with its own shadow time arithmetic, and a deliberate bug. docs/guides/debugging.md locates it.

def schedule(s):
    planned_ends = [(job.start + job.limit, job.nodes) for job in s.running]
    blocked_job = None
    for job in s.queue:
        if job.nodes > s.free:
            if not blocked_job:
                blocked_job, shadow_time = job, s.earliest(job)
                s.reserve(job, shadow_time)
                spare_nodes = s.nodes - job.nodes - sum([nodes for end, nodes in planned_ends if end > shadow_time])
        elif not blocked_job or s.now + job.limit <= shadow_time:
            s.start(job)
            planned_ends.append((s.now + job.limit, job.nodes))
        elif job.nodes <= spare_nodes:
            s.start(job)
