"""The hub's client. A station makes these calls, and the uploader's thread does the rest: sending, status
reports, erasures, resending after a restore, retention, and fetching and switching models.

    notice_clone(data_dir, probe.recalibrate)     # records.machine; before ExamStore opens the folder
    if config.hub.token_file:                     # with no `url`, exams travel by stick alone
        uploader = Uploader(store, config.hub, Hooks(
            data_dir=config.data_dir,
            health=lambda: Health(site=..., mode=..., simulated=..., probe=probe.status(), ...),
            use_gum_model=...,  # (folder | None): analyse later photos with it; None is the shipped one
            use_rules=...,      # (text | None): probe.activate_rules(text), or probe.deactivate_rules()
        ))
        uploader.start()                          # puts the fetched gum model in use before it returns

    uploader.exchange_with_stick(mount_point)     # takes receipts, then copies; durable when it returns
    uploader.status()                             # `problem`, `refused`, `model_problems`

The `use_` hooks are called only while no open exam holds a capture. One that raises must leave the old model
in use; the hub is told why. Leave `use_gum_model` out where `photo.gum_model` is configured.

An exam leaves the store when it is erased at the hub, when its retention ends, and, at a kiosk, two minutes
after its receipt: from then on its take-home code finds it at the hub.
"""
