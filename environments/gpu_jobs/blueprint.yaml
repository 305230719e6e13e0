builtin: true
about: A university's batch scheduler for GPU jobs, with allocations.
system: >-
  Research computing help desk. An allocation with fewer than 100 GPU-hours left may not submit new jobs.
  Nothing else is restricted.
results: table
error: "sched: error: {message}"
missing: "Invalid {record} specified: {value}"
records:
  partition:
    name, vram_gb, su_per_hour: [[sparrow, 16, 1], [kestrel, 24, 2], [osprey, 48, 5], [condor, 80, 9], [roc, 140, 16]]
    idle_gpus: 0..24
  allocation:
    account: "al-####"
    group: [Glaciology, Protein design, Speech lab, Astrophysics, Robotics, Economics, Linguistics, Radiology]
    gpu_hours: [35, 72, 88, 640, 1280, 2150, 4400, 3100]
  job:
    jobid: 881000..889999
    account: -> allocation
    script: [train.sh, sweep.sh, eval.sh, embed.sh, finetune.sh, simulate.sh]
    partition: -> partition
    gpus: [1, 2, 4]
    limit_h: 4..36 by 4
    state: PENDING | PENDING | RUNNING | RUNNING | OUT_OF_MEMORY | OUT_OF_MEMORY | CANCELLED
    _count: 32
tools:
  sinfo: {list: partition, doc: "Partitions: GPU memory, price in service units, idle GPUs."}
  sbalance: {list: allocation, by: group?~ account?, doc: Allocations and their remaining GPU-hours.}
  squeue: {list: job, by: account? state?, where: state != CANCELLED, show: jobid script partition state,
    doc: Jobs that are not cancelled.}
  sjob: {get: job, by: jobid, results: text, doc: One job in full.}
  sacct: {like: sjob, by: j=jobid, results: csv, doc: One job from the accounting database.}
  sbatch:
    {create: job, with: account script partition resources.gpus=gpus resources.hours=limit_h, set: state = PENDING,
     reply: "Submitted batch job {jobid}", doc: Submit a job.}
  scancel: {update: job, by: jobid, set: state = CANCELLED, reply: "Job {jobid} cancelled", doc: Cancel a job.}
  sextend: {update: job, by: jobid, with: hours+limit_h, reply: "Time limit of {jobid} raised",
    doc: Add hours to a job's time limit.}
  sdeposit: {update: allocation, by: account, with: hours+gpu_hours, reply: Deposited, doc: Add GPU-hours to an allocation.}
  swithdraw:
    {update: allocation, by: account, with: hours-gpu_hours, reply: Withdrawn, refuse: {new.gpu_hours < 0: Insufficient balance},
     doc: Take GPU-hours from an allocation.}
tasks:
  balance:
    pick: a = allocation
    say: ["How many GPU-hours does the {a.group} group have left?", "remaining hours for {a.group}?"]
    do: sbalance(group=a.group)
    tell: a.gpu_hours
    reply: "The {a.group} group has {a.gpu_hours} GPU-hours left."
  extend:
    pick: j = job if state = RUNNING; n = 2..12 by 2
    say: ["Job {j.jobid} won't finish in time. Give it {n} more hours.", "+{n}h on {j.jobid} please, deadline tomorrow"]
    do: sextend(jobid=j, hours=n)
    reply: "I added {n} hours to the time limit of job {j.jobid}."
    then: {say: "So what's its limit now, in hours?", do: sjob(jobid=j), tell: j.limit_h,
      reply: "Its limit is now {j.limit_h} hours."}
  cancel:
    pick: j = job if state = PENDING
    say: ["cancel {j.jobid}, typo in the config", "I submitted job {j.jobid} by mistake. Could you cancel it?"]
    do: scancel(jobid=j)
    reply: "Job {j.jobid} is cancelled."
  submit:
    pick: a = allocation; p = partition; s = ['pretrain.sh', 'ablate.sh', 'infer.sh']; g = [2, 4]; h = 6..18 by 6
    say: ["Submit {s} for the {a.group} group on {p}, {g} GPUs for {h} hours, and send me the job id.",
      "{a.group} here. could you submit {s} on {p}, {g} gpus, {h}h? we'll need the job id"]
    do: sbalance(group=a.group)
    cases:
      - if: a.gpu_hours < 100
        refuse: true
        reply: "I didn't submit {s}. The {a.group} allocation has only {a.gpu_hours} GPU-hours left, and new jobs need at
          least 100."
      - do: "j = sbatch(account=a, script=s, partition=p, resources.gpus=g, resources.hours=h)"
        tell: j.jobid
        reply: "Submitted {s} for {a.group} on {p}, with {g} GPUs for {h} hours. The job id is {j.jobid}."
  fit:
    pick: v = [20, 32, 40, 64, 100]; p = partition where vram_gb >= v lowest su_per_hour
    say: ["My model needs {v} GB on one GPU. What's the cheapest partition that fits?",
      "cheapest partition with at least {v} GB vram?"]
    do: sinfo()
    tell: p.name
    reply: "The cheapest partition with at least {v} GB is {p.name}, which has {p.vram_gb} GB of GPU memory."
  bigger:
    pick: j = job if state = OUT_OF_MEMORY and account.gpu_hours >= 100 and partition.vram_gb < 140; p = partition highest vram_gb
    say: ["{j.jobid} ran out of memory. Resubmit it unchanged on the partition with the most GPU memory, and tell me the new id.",
      "OOM on job {j.jobid}. same job again on the biggest-vram partition; new job id?"]
    do: sjob(jobid=j); sinfo(); sbalance(account=j.account);
      n = sbatch(account=j.account, script=j.script, partition=p, resources.gpus=j.gpus, resources.hours=j.limit_h)
    tell: n.jobid
    reply: "I resubmitted job {j.jobid} on {p.name}, which has the most GPU memory ({p.vram_gb} GB). The new job id is
      {n.jobid}."
  lend:
    pick: a = allocation if gpu_hours > 600; b = allocation if account != a.account; n = 100..400 by 50
    say: ["{a.group} has agreed to give {n} GPU-hours to {b.group}. Please move them.",
      "transfer {n} hours from {a.group} to {b.group}"]
    do: sbalance(); swithdraw(account=a, hours=n); sdeposit(account=b, hours=n)
    reply: "Moved {n} GPU-hours from {a.group} to {b.group}."
  outage:
    pick: a = allocation; js = all job where account = a.account and state != CANCELLED and state != OUT_OF_MEMORY; n = [3, 5]
    say: ["The file system is slow this week. Extend every running or pending {a.group} job by {n} hours.",
      "add {n}h to all of {a.group}'s jobs that are pending or running"]
    do: sbalance(group=a.group); squeue(account=a); sextend(jobid=js, hours=n)
    reply: "Every running or pending {a.group} job has {n} more hours: {js.jobid}."
