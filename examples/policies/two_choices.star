# The power of two choices, on the tasks machine: the less loaded of two random workers.
def select_worker(s, task):
    first, second = s.random(s.nodes), s.random(s.nodes)
    return first if s.get_load(first) <= s.get_load(second) else second
