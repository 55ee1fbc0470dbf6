# Equal shares for elastic jobs. Jobs are admitted in order of arrival while their minimum sizes fit.
# The remaining nodes are then distributed evenly, and running jobs shrink or grow to their shares.

def compute_shares(jobs, node_count):
    size_by_job = {job: job.min_nodes for job in jobs}
    free_count = node_count - sum(size_by_job.values())

    # Jobs are sorted by the width of their size range, so that an unused share is redistributed to later jobs.
    sorted_jobs = sorted(jobs, key = lambda job: job.max_nodes - job.min_nodes)
    for i, job in enumerate(sorted_jobs):
        added_count = min(job.max_nodes - job.min_nodes, free_count // (len(sorted_jobs) - i))
        size_by_job[job] += added_count
        free_count -= added_count
    return size_by_job

def schedule(s):
    node_count = s.free + sum([job.nodes for job in s.running])
    free_count = node_count - sum([job.min_nodes for job in s.running])
    admitted_jobs = []
    for job in s.queue:
        if job.min_nodes > free_count:
            break
        admitted_jobs.append(job)
        free_count -= job.min_nodes

    size_by_job = compute_shares(s.running + admitted_jobs, node_count)

    # Shrinking comes first, because it frees the nodes that the other jobs need.
    for job in sorted(s.running, key = lambda job: size_by_job[job] - job.nodes):
        s.explain(job, "its share is %d of %d nodes" % (size_by_job[job], node_count))
        s.resize(job, size_by_job[job])
    for job in admitted_jobs:
        if s.fits(job, nodes = size_by_job[job]):
            s.start(job, nodes = size_by_job[job])
