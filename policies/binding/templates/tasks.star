# The power of two choices. This function returns the index of the worker for a task that has become ready.
def select_worker(s, task):
    candidates = [s.random(s.nodes) for _ in range(params.get("choices", 2))]
    return min(candidates, key = s.get_load)
