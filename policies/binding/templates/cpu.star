# Round robin. This function is called whenever a process becomes ready, ends a burst, or exhausts its time slice.
def schedule(s):
    for job in s.queue[:s.free]:
        s.start(job, time_slice = params.get("quantum", 4))
