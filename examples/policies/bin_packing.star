# Bin packing on shared nodes: kube-scheduler's MostAllocated score, with its integer arithmetic.
def compute_percentage(allocated, capacity):
    return 100 * allocated // capacity if capacity else 0

def score_node(job, node):
    cpu_score = compute_percentage(node.cpus - node.free_cpus + job.cpus, node.cpus)
    memory_score = compute_percentage(node.memory - node.free_memory + job.memory, node.memory)
    return (cpu_score + memory_score) // 2
