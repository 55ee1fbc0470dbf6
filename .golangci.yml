version: "2"
run:
  allow-parallel-runners: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - intrange
    - lll
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    lll:
      line-length: 120
      tab-width: 4
    revive:
      rules:
        - name: exported
          arguments: [disable-stuttering-check] # format.FormatCount has the verb and noun that functions need
        - name: package-comments
        - name: var-naming
        - name: receiver-naming
        - name: error-strings
        - name: context-as-argument
        - name: unused-parameter
    # The import directions of docs/architecture.md. Tests may import any package.
    depguard:
      rules:
        sim:
          files: ["${base-path}/sim/**", "!$test"]
          deny:
            - { pkg: schedlab/policies, desc: sim is the lowest layer }
            - { pkg: schedlab/scenarios, desc: sim is the lowest layer }
            - { pkg: schedlab/ui, desc: sim is the lowest layer }
            - { pkg: os, desc: sim does no I/O }
            - { pkg: math/rand, desc: use sim.Rand }
        policies:
          files: ["${base-path}/policies/**", "!$test"]
          deny:
            - { pkg: schedlab/scenarios, desc: policies is below scenarios }
            - { pkg: schedlab/ui, desc: policies is below ui }
        scenarios:
          files: ["${base-path}/scenarios/**", "!$test"]
          deny:
            - { pkg: schedlab/ui, desc: scenarios is below ui }
        batch-machine:
          files: ["${base-path}/sim/batch/**", "!$test"]
          deny:
            - { pkg: schedlab/sim/batch/explain, desc: a machine does not import its explain package }
            - { pkg: schedlab/sim/tasks, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/timeshare, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/cpu, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/network, desc: a machine imports no other machine }
        tasks-machine:
          files: ["${base-path}/sim/tasks/**", "!$test"]
          deny:
            - { pkg: schedlab/sim/tasks/explain, desc: a machine does not import its explain package }
            - { pkg: schedlab/sim/batch, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/timeshare, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/cpu, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/network, desc: a machine imports no other machine }
        timeshare-machine:
          files: ["${base-path}/sim/timeshare/**", "!$test"]
          deny:
            - { pkg: schedlab/sim/timeshare/explain, desc: a machine does not import its explain package }
            - { pkg: schedlab/sim/batch, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/tasks, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/cpu, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/network, desc: a machine imports no other machine }
        cpu-machine:
          files: ["${base-path}/sim/cpu/**", "!$test"]
          deny:
            - { pkg: schedlab/sim/cpu/explain, desc: a machine does not import its explain package }
            - { pkg: schedlab/sim/batch, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/tasks, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/timeshare, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/network, desc: a machine imports no other machine }
        network-machine:
          files: ["${base-path}/sim/network/**", "!$test"]
          deny:
            - { pkg: schedlab/sim/network/explain, desc: a machine does not import its explain package }
            - { pkg: schedlab/sim/batch, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/tasks, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/timeshare, desc: a machine imports no other machine }
            - { pkg: schedlab/sim/cpu, desc: a machine imports no other machine }
        model-independent:
          files:
            - "${base-path}/ui/**"
            - "${base-path}/scenarios/**"
            - "!${base-path}/scenarios/machines/**"
            # Exceptions: logs describe batch jobs, and queueing theory describes the tasks machine.
            - "!${base-path}/scenarios/trace/**"
            - "!${base-path}/scenarios/analysis/theory/**"
            - "!$test"
          deny:
            - { pkg: schedlab/sim/batch, desc: only scenarios/machines names a machine }
            - { pkg: schedlab/sim/tasks, desc: only scenarios/machines names a machine }
            - { pkg: schedlab/sim/timeshare, desc: only scenarios/machines names a machine }
            - { pkg: schedlab/sim/cpu, desc: only scenarios/machines names a machine }
            - { pkg: schedlab/sim/network, desc: only scenarios/machines names a machine }
        policy-families:
          files:
            - "${base-path}/policies/*/**"
            - "!${base-path}/policies/{slurm,starlark,python}/**"
            - "!$test"
          list-mode: lax
          allow:
            - schedlab/policies/spec
            - schedlab/policies/placement
            - schedlab/policies/preemption
            - schedlab/policies/warehouse/internal
          deny: &other-families
            - { pkg: schedlab/policies, desc: no family or shared mechanism imports another family }
        slurm-family:
          files: ["${base-path}/policies/slurm/**", "!$test"]
          list-mode: lax
          allow:
            - schedlab/policies/spec
            - schedlab/policies/placement
            - schedlab/policies/preemption
            - schedlab/policies/slurm
          deny: *other-families
        script-front-ends:
          files: ["${base-path}/policies/{starlark,python}/**", "!$test"]
          list-mode: lax
          allow: [schedlab/policies/spec, schedlab/policies/binding]
          deny: *other-families
        # A family belongs to the batch machine unless it is listed here. binding adapts scripts to every model.
        batch-families:
          files: ["${base-path}/policies/{coflow,cosched,cpu,dispatch,warehouse,starlark,python}/**", "!$test"]
          deny: [{ pkg: schedlab/sim/batch, desc: a family imports one machine }]
        tasks-families:
          files: ["${base-path}/policies/**", "!${base-path}/policies/{dispatch,warehouse,binding}/**", "!$test"]
          deny: [{ pkg: schedlab/sim/tasks, desc: a family imports one machine }]
        timeshare-families:
          files: ["${base-path}/policies/**", "!${base-path}/policies/{cosched,binding}/**", "!$test"]
          deny: [{ pkg: schedlab/sim/timeshare, desc: a family imports one machine }]
        cpu-families:
          files: ["${base-path}/policies/**", "!${base-path}/policies/{cpu,binding}/**", "!$test"]
          deny: [{ pkg: schedlab/sim/cpu, desc: a family imports one machine }]
        network-families:
          files: ["${base-path}/policies/**", "!${base-path}/policies/{coflow,binding}/**", "!$test"]
          deny: [{ pkg: schedlab/sim/network, desc: a family imports one machine }]
        internal:
          files: ["${base-path}/internal/**", "!${base-path}/internal/testkit/**", "!$test"]
          deny:
            - { pkg: schedlab/policies, desc: every layer may import internal }
            - { pkg: schedlab/scenarios, desc: every layer may import internal }
            - { pkg: schedlab/ui, desc: every layer may import internal }
        tui-components:
          files:
            - "${base-path}/ui/tui/pane/**"
            - "${base-path}/ui/tui/dialog/**"
            - "${base-path}/ui/tui/widget/**"
            - "${base-path}/ui/tui/jobtable/**"
            - "!$test"
          deny:
            - { pkg: schedlab/ui/tui$, desc: a component does not import the root model }
            - { pkg: schedlab/scenarios/replay, desc: only the engine goroutine uses the session }
formatters:
  enable:
    - gofmt
