builtin: true
about: A rider's account in a taxi app.
system: You are a voice assistant in a ride app. Keep replies to a sentence.
error: '{"error": {"slug": "request_failed", "text": "{message}"}}'
records:
  place:
    {place_id: "pl_%%%%%%%%%%", label: [home, work, the gym, the airport, the dentist, the studio, the library, the marina],
     address: address}
  trip:
    trip_id: "t-%%%%%%"
    dropoff: -> place
    day: date -12..-1
    driver: first_name
    fare_usd: 9.00..48.00
    tip_usd: [0]
    stars: [null, null, null, 4]
    _count: 9
  ride:
    {ride_id: "r-%%%%%%", pickup: -> place, dropoff: -> place, day: date 1..9, at: time 6..20,
     tier: standard | premium | electric, _if: pickup != dropoff, _count: 6}
  report: {case: "LOST-#####", trip: -> trip, item: umbrella | scarf | glasses | keys | phone | wallet, _count: 1}
tools:
  savedPlaces: {list: place, doc: The rider's saved places.}
  pastTrips:
    {list: trip, by: day? cursor?=@cursor, page_size: 6, sort: -day,
      show: trip_id to=dropoff.label day driver fare_usd tip_usd stars,
     doc: "Finished trips, newest first."}
  scheduledRides: {list: ride, show: ride_id from=pickup.label to=dropoff.label day at tier, doc: Rides booked ahead.}
  scheduleRide: {create: ride, with: pickupId=pickup dropoffId=dropoff day time=at tier requestKey?=@key, doc: Book a ride ahead.}
  cancelRide: {delete: ride, by: rideId=ride_id, doc: Cancel a scheduled ride.}
  tipDriver: {update: trip, by: tripId=trip_id, with: usd+tip_usd, reply: "Thanks! {driver} gets all of it.", doc: Add a tip.}
  rateTrip: {update: trip, by: tripId=trip_id, with: stars, reply: Rating saved., doc: Rate a trip from 1 to 5.}
  reportLostItem: {create: report, with: tripId=trip item, doc: Report something left in a car.}
tasks:
  fare:
    pick: t = trip
    say: ["how much was my ride on {t.day}", "What fare did I pay on {t.day}?"]
    do: pastTrips(day=t.day)
    tell: t.fare_usd
    reply: "The fare for your ride on {t.day} was ${t.fare_usd}."
  address:
    pick: p = place
    say: ["what address have I got saved for {p.label}", "Read me the address for {p.label}."]
    do: savedPlaces()
    tell: p.address
    reply: "Your saved address for {p.label} is {p.address}."
  book:
    pick: n = new ride
    say: ["book me a ride from {n.pickup.label} to {n.dropoff.label} on {n.day} at {n.at}, {n.tier} car please",
      "I need to get from {n.pickup.label} to {n.dropoff.label} on {n.day}. Pick me up at {n.at}, and go for the {n.tier}
      option."]
    do: savedPlaces(); scheduleRide(pickupId=n.pickup, dropoffId=n.dropoff, day=n.day, time=n.at, tier=n.tier)
    reply: "Your {n.tier} ride from {n.pickup.label} to {n.dropoff.label} is booked for {n.day} at {n.at}."
  tip:
    pick: t = trip if stars = null; a = 2..9
    say: ["tip {a} dollars to my driver from {t.day}", "I forgot to tip on {t.day}. Send ${a}."]
    do: pastTrips(day=t.day); tipDriver(tripId=t, usd=a)
    reply: "I sent a tip of ${a} to {t.driver}, your driver on {t.day}."
    then: {say: "and give them 5 stars", do: "rateTrip(tripId=t, stars=5)",
      reply: "Done, your ride with {t.driver} is rated 5 stars."}
  cancel:
    pick: r = ride
    say: ["I don't need the ride on {r.day} any more", "Cancel my booking to {r.dropoff.label} on {r.day}."]
    do: scheduledRides(); cancelRide(rideId=r)
    reply: "I've cancelled your ride to {r.dropoff.label} on {r.day}."
  lost:
    pick: t = trip if stars = null and day >= '2029-12-31'; n = new report; a = 5..10
    say: ["I left my {n.item} in the car on {t.day}. Report it, and tip the driver ${a} for the trouble. What is my case number?",
      "lost my {n.item} on my ride on {t.day}. report it and give me the case number, and tip the driver ${a} for looking"]
    do: pastTrips(day=t.day); x = reportLostItem(tripId=t, item=n.item); tipDriver(tripId=t, usd=a)
    tell: x.case
    reply: "I reported your lost {n.item} under case number {x.case} and tipped your driver, {t.driver}, ${a}."
    then: {say: "I never rated that ride either. Give it 5 stars.", do: "rateTrip(tripId=t, stars=5)",
      reply: "That ride with {t.driver} now has your 5 stars."}
  round:
    pick: h = place where label = home; p = place if label != home; d = date 10..16; a = time 7..10; b = time 15..19
    say: ["On {d} take me from home to {p.label} at {a} and back at {b}, standard both ways.",
      "standard rides on {d} please, home to {p.label} {a}, return {b}"]
    do: savedPlaces(); scheduleRide(pickupId=h, dropoffId=p, day=d, time=a, tier=standard);
      scheduleRide(pickupId=p, dropoffId=h, day=d, time=b, tier=standard)
    reply: "Both standard rides are booked for {d}, from home to {p.label} at {a} and back at {b}."
  retime:
    pick: r = ride; t = time 7..19
    say: ["Rebook my ride on {r.day} for {t} instead, same route and type of car.", "plans changed, move my {r.day} ride to {t}"]
    do: scheduledRides(); savedPlaces(); scheduleRide(pickupId=r.pickup, dropoffId=r.dropoff, day=r.day, time=t, tier=r.tier);
      cancelRide(rideId=r)
    reply: "I rebooked your {r.tier} ride from {r.pickup.label} to {r.dropoff.label} for {t} on {r.day} and cancelled the
      original booking."
