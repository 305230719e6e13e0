builtin: true
about: A lab of real phones that runs test suites on app builds.
system: Hi! You help our mobile engineers get time on the device lab. Test runs are billed per device,
  so only start what's asked for.
wrap: payload
error: '{"success": false, "reason": "{message}"}'
records:
  device:
    udid: "%%%%%%%%-%%%%"
    model, platform, osVersion: [[Finch 8, Android, 19], [Finch 9 Pro, Android, 21], [Heron Fold, Android, 20],
      [Wren Lite, Android, 17],
      [Quince 20, iOS, 28], [Quince 21 Max, iOS, 29], [Quince Mini, iOS, 26]]
    batteryPercent: 22..100
  build:
    appId: "app-######"
    file, platform: [[rider-5.2.apk, Android], [rider-5.3.apk, Android], [driver-2.8.apk, Android], [rider-5.2.ipa, iOS],
      [rider-5.3.ipa, iOS], [driver-2.8.ipa, iOS]]
  run:
    runId: "TR-####"
    build: -> build
    device: -> device
    suite: smoke | regression | accessibility
    result, failedTest, testsRun: [[passed, null, 40], [failed, testLoginTimeout, 42], [passed, null, 64],
      [failed, testMapRotation, 58], [failed, testOfflineBanner, 71], [passed, null, 85], [failed, testTipSelector, 36],
      [failed, testDeepLink, 90], [passed, null, 112], [failed, testPushPrompt, 47], [failed, testReceiptShare, 66],
      [passed, null, 28], [failed, testFareSplit, 53], [failed, testDarkMode, 79], [failed, testSavedPlaces, 61],
      [failed, testCardExpiry, 33], [passed, null, 97], [failed, testRatingStars, 74], [failed, testEtaRefresh, 88]]
    _if: device.platform = build.platform
    _count: 19
  booking: {bookingId: 4000..4999, device: -> device, date: date 1..6, minutes: 30..120 by 30, _count: 5}
tools:
  ListDevices: {list: device, by: platform?, notes: {platform: Android or iOS},
    doc: Lists the phones in the lab and their OS and charge.}
  ListBuilds: {list: build, by: fileName?~file, doc: Lists the app builds that have been uploaded.}
  ScheduleRun:
    {create: run, with: appId=build udid=device suite, set: result = pending, show: runId result,
     refuse: {new.device.platform != new.build.platform: That build does not install on that device.},
     doc: Starts a test suite for one build on one phone.}
  ListRuns: {list: run, by: appId=build, show: runId model=device.model suite result, doc: Lists the runs of a build.}
  GetRunReport: {get: run, by: runId, doc: "Gets a run's report, including the test that failed."}
  GetRunStatus: {get: run, by: runId, show: runId result, doc: "Gets just the result of a run, for polling."}
  BookDevice: {create: booking, with: udid=device slot.date=date slot.minutes=minutes,
    doc: Books a phone for hands-on remote debugging.}
  ExtendBooking: {update: booking, by: bookingId, with: extraMinutes+minutes, doc: Makes a booking longer.}
  GetBooking: {get: booking, by: bookingId, doc: Gets a booking by its number.}
tasks:
  failure:
    pick: r = run if result = failed
    say: ["Which test failed in {r}?", "{r} went red, name of the failing test?"]
    do: GetRunReport(runId=r)
    tell: r.failedTest
    reply: The test that failed in {r} is {r.failedTest}.
    then:
      say: Run the same suite again, same build and phone, and give me the new run id.
      do: n = ScheduleRun(appId=r.build, udid=r.device, suite=r.suite)
      tell: n.runId
      reply: I scheduled the {r.suite} suite again with the same build and phone. The new run is {n.runId}.
  charge:
    pick: d = device
    say: ["How much battery does the {d.model} have?", "battery % on the lab's {d.model}"]
    do: ListDevices()
    tell: d.batteryPercent
    reply: The {d.model} is at {d.batteryPercent}% battery.
  extend:
    pick: b = booking; n = [15, 30, 45]
    say: ["Add {n} minutes to my booking {b.bookingId}.", "booking {b.bookingId} won't be enough, extend by {n} min"]
    do: ExtendBooking(bookingId=b, extraMinutes=n)
    reply: I extended booking {b.bookingId} by {n} minutes.
  book:
    pick: d = device; day = date 1..4; n = [30, 60, 90]
    say: ["Book me the {d.model} for {n} minutes on {day}.", "need {n} min on the {d.model}, {day}. can you book it"]
    do: ListDevices(); BookDevice(udid=d, slot.date=day, slot.minutes=n)
    reply: You have the {d.model} booked for {n} minutes on {day}.
  oldest:
    pick: b = build; d = device where platform = b.platform lowest osVersion; s = smoke | regression
    say: ["Run the {s} suite for {b.file} on the {b.platform} phone with the oldest OS. Which model is that?",
      "{s} tests, {b.file}, on our lowest {b.platform} version. tell me the model you used"]
    do: ListBuilds(fileName=b.file); ListDevices(platform=b.platform); ScheduleRun(appId=b, udid=d, suite=s)
    tell: d.model
    reply: The {d.model} has the oldest {b.platform} version, so I scheduled the {s} suite for {b.file} on it.
  matrix:
    pick: b = build; ds = all device where platform = b.platform; s = smoke | accessibility
    say: ["{b.file} is the release candidate. Run the {s} suite on every {b.platform} phone.",
      "{s} run of {b.file} across all {b.platform} devices"]
    do: ListBuilds(fileName=b.file); ListDevices(platform=b.platform); ScheduleRun(appId=b, udid=ds, suite=s)
    reply: "I scheduled the {s} suite for {b.file} on every {b.platform} phone: {ds.model}."
  failures:
    pick: b = build; rs = all run where build = b and result = failed
    say: ["Which tests have failed on {b.file}, across its runs?", "names of all failing tests for {b.file}"]
    do: ListBuilds(fileName=b.file); ListRuns(appId=b); GetRunReport(runId=rs)
    tell: rs.failedTest
    reply: Across the runs of {b.file}, the failed tests are {rs.failedTest}.
  debug:
    pick: r = run if result = failed; day = date 1..4
    say: ["I want to debug {r} by hand. Book the phone it ran on for 60 minutes on {day}.",
      "reserve the device from {r}: {day}, 60 minutes"]
    do: GetRunReport(runId=r); BookDevice(udid=r.device, slot.date=day, slot.minutes=60)
    reply: The phone that {r} ran on is booked for you for 60 minutes on {day}.
