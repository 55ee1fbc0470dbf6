# Round robin, on the CPU machine.
def schedule(s):
    for job in s.queue[:s.free]:
        s.start(job, time_slice = params.get("quantum", 4))
