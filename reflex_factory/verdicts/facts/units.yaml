# Units by what they measure. Each has its name in Unicode's CLDR, which gives its words in other
# languages, and then its English spellings. A spelling that several units share may mean any.
mass:
  kilogram: kg, kgs, kilo, kilos, kilogram, kilograms, кг, 公斤
  gram: g, gram, grams, gramme, grammes
  milligram: mg, milligram, milligrams
  microgram: mcg, μg, microgram, micrograms
  pound: lb, lbs, pound, pounds
  ounce: oz, ounce, ounces
  tonne: t, ton, tons, tonne, tonnes
length:
  kilometer: km, kilometer, kilometers, kilometre, kilometres, км, 千米
  meter: m, meter, meters, metre, metres
  centimeter: cm, centimeter, centimeters, centimetre, centimetres
  millimeter: mm, millimeter, millimeters, millimetre, millimetres
  mile: mi, mile, miles
  yard: yd, yard, yards
  foot: ft, foot, feet
  inch: inch, inches
volume:
  liter: l, liter, liters, litre, litres
  milliliter: ml, milliliter, milliliters, millilitre, millilitres
  gallon: gal, gallon, gallons
  fluid-ounce: fl oz, oz, ounce, ounces
duration:
  millisecond: ms, millis, millisecond, milliseconds
  second: s, sec, secs, second, seconds
  minute: m, min, mins, minute, minutes
  hour: h, hr, hrs, hour, hours
  day: d, day, days
  week: week, weeks
  month: month, months
  year: yr, yrs, year, years
speed:
  kilometer-per-hour: km/h, kmh, kph, km per hour, kilometers per hour, kilometres per hour
  mile-per-hour: mph, miles per hour, miles an hour
  meter-per-second: m/s, meters per second, metres per second
temperature:
  celsius: c, °c, ° c, celsius, centigrade, degrees c, degrees celsius, ° celsius
  fahrenheit: f, °f, ° f, fahrenheit, degrees f, degrees fahrenheit, ° fahrenheit
digital:
  byte: b, byte, bytes
  kilobyte: kb, kib, kilobyte, kilobytes
  megabyte: mb, mib, megabyte, megabytes
  gigabyte: gb, gib, gigabyte, gigabytes
  terabyte: tb, tib, terabyte, terabytes
power:
  watt: w, watt, watts
  kilowatt: kw, kilowatt, kilowatts
energy:
  kilowatt-hour: kwh, kilowatt hours, kilowatt-hours
concentr:
  percent: "%, pct, percent, per cent"
# By ISO code, which is a spelling too.
money:
  usd: $, us$, dollar, dollars, us dollars, dólares, 美元
  cad: $, dollar, dollars, canadian dollars, dólares
  aud: $, dollar, dollars, australian dollars, dólares
  nzd: $, dollar, dollars, dólares
  sgd: $, dollar, dollars, dólares
  hkd: $, dollar, dollars, dólares
  mxn: $, peso, pesos
  brl: $, r$, reais
  eur: €, euro, euros, евро, 欧元
  gbp: £, pound, pounds, libra, libras, livre, livres, pfund, 英镑
  chf: franc, francs, franken
  jpy: ¥, yen, 円, 日元
  cny: ¥, rmb, yuan, 人民币
  inr: ₹, rupee, rupees
  krw: ₩
  rub: ₽, rubles, roubles, руб, рублей
  ils: ₪, shekels
  thb: ฿, baht
  lira: ₺
  sek: kr, kronor
  nok: kr, kroner
  dkk: kr, kroner
  pln: zł
  cents: ¢, cent
