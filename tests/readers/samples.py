"""A few invented rows in each publisher's layout."""

import json

NETWORK = """\
date,hour,type,东四,1002A
20240113,0,AQI,50,
20240113,0,PM2.5,35,12
20240113,0,PM2.5_24h,99,99
20240113,0,O3_8h,99,99
20240113,0,CO,0.5,
20240113,1,PM2.5,36,
"""
CITY_DAYS = """\
"日期","AQI","AQI级别","PM2.5","PM10","CO","O3_8h","排名"
2024-01-13,75,"良",55,0,1.1,60,9
"""
UCI_BEIJING = """\
"No","year","month","day","hour","PM2.5","CO","TEMP","DEWP","wd","WSPM","station"
1,2013,3,1,0,5,40,-0.5,-18,"NNW",4,"Hill"
2,2013,3,1,1,NA,300,-1,-18,NA,4,"Hill"
"""
UCI_ITALY = """\
Date;Time;CO(GT);PT08.S1(CO);NO2(GT);PT08.S5(O3);T;RH;;
10/03/2004;18.00.00;1,5;1000;-200;1100;10,5;50,5;;
10/03/2004;19.00.00;-200;1000;90;1100;10,5;50,5;;,
;;;;;;;;;
"""
UK_TITLED = """\
Hourly measurement data supplied by UK-air on 01/02/2024
All Data GMT hour ending
Site Name,,"High Street",,,,"Low Road",
Latitude,,51.5,,,,52.5,,,,
Longitude,,-0.15,,,,-1.5,,,,
Date,Time,"Nitrogen dioxide",Status,"Modelled Wind Speed",Status,"Nitrogen dioxide",Status
2023-07-01,23:00:00,-0.4,V ugm-3,2.5,N ms-1,7,V ugm-3
2023-07-01,24:00:00,No data,V ugm-3,3,N ms-1,8,S ugm-3

End
"""
UK_TRIPLES = """\
Date,time,Carbon monoxide,status,unit,PM<sub>2.5</sub> particulate matter (Hourly measured),status,unit,ethane,status,unit
 ,,,,,,,,,,
02/01/2023,01:00,0.3,P,mgm-3,9,P,ugm-3 (BAM),1,P,ugm-3
02/01/2023,02:00,0.4,P,mgm-3,,,,1,P,ugm-3
"""  # noqa: E501
AIRNOW = """\
Site,Parameter,Date (LT),Year,Month,Day,Hour,NowCast Conc.,AQI,AQI Category,Raw Conc.,Conc. Unit,Duration,QC Name
Post,PM2.5 - Principal,2019-02-06 11:00 PM,2019,02,06,23,17.0,61,Moderate,-2.0,UG/M3,1 Hr,Valid
Post,PM2.5 - Principal,2019-02-07 12:00 AM,2019,02,07,00,17.0,61,Moderate,14.0,UG/M3,1 Hr,Invalid
Post,PM2.5 - Principal,2019-02-07 01:00 AM,2019,02,07,01,17.0,61,Moderate,-999.0,UG/M3,1 Hr,Missing
Post,OZONE - Principal,2019-02-07 01:00 AM,2019,02,07,01,17.0,16,Good,10.0,PPB,1 Hr,Valid
"""
EPA = """\
"Date","Source","Site ID","POC","Daily Mean PM2.5 Concentration","Units","Daily AQI Value","Local Site Name"
"01/06/2023","AQS","060370002","1","12.0","ug/m3 LC","56","Main"
"01/06/2023","AQS","060370002","3","9","ug/m3 LC","50","Main"
"""
EPA_OZONE = """\
Date,Source,Site ID,POC,Daily Max 8-hour Ozone Concentration,UNITS,DAILY_AQI_VALUE,Site Name
01/06/2023,AQS,60370002,1,0.045,ppm,42,Main
"""
OPENAQ_ARCHIVE = """\
location_id,sensors_id,location,datetime,lat,lon,parameter,units,value
7,70,Park-7,2019-01-02T01:00:00+05:30,28.6,77.2,pm25,µg/m³,210.0
7,70,Park-7,2019-01-02T02:00:00+05:30,28.6,77.2,pm25,µg/m³,-999
7,71,Park-7,2019-01-02T02:00:00+05:30,28.6,77.2,um003,particles/cm³,5
"""
OPENAQ_EXPLORER = """\
location_id,location_name,parameter,value,unit,datetimeUtc,datetimeLocal,timezone,latitude,longitude,country_iso
7,"Park","pm25",20,"µg/m³","2019-01-01T20:47:10Z","2019-01-02T02:17:10+05:30","Asia/Kolkata",28.6,77.2,IN
7,"Park","pm25",30,"µg/m³","2019-01-01T21:04:10Z","2019-01-02T02:34:10+05:30","Asia/Kolkata",28.6,77.2,IN
"""
OPENAQ_OLD = """\
location,city,country,utc,local,parameter,value,unit,latitude,longitude,attribution
Plaza,Madrid,ES,2018-01-01T00:00:00.000Z,2018-01-01T01:00:00+01:00,co,400,µg/m³,40.4,-3.7,"[{""name"":""EEA""}]"
"""
OPENAQ_REPLY = json.dumps(
    {
        "meta": {"found": ">2"},
        "results": [
            {
                "value": value,
                "flagInfo": {"hasFlags": False},
                "parameter": {"name": "pm25", "units": "µg/m³"},
                "period": {
                    "datetimeFrom": {"local": f"2023-03-07T{start}:00-05:00"},
                    "datetimeTo": {"local": f"2023-03-07T{end}:00-05:00"},
                },
                "coordinates": None,
            }
            for value, start, end in [(6.0, "00:00", "00:30"), (9.0, "00:30", "01:00")]
        ],
    }
)
EEA_LEGACY = """\
AirQualityStationEoICode,AirPollutant,Concentration,UnitOfMeasurement,DatetimeBegin,DatetimeEnd,Validity
BE0001A,PM10,12.50,µg/m3,2013-07-01 01:00:00 +01:00,2013-07-01 02:00:00 +01:00,-1
BE0001A,PM10,11.25,µg/m3,2013-07-01 00:00:00 +01:00,2013-07-01 01:00:00 +01:00,1
BE0001A,PM10,11.25,µg/m3,2013-07-01 00:00:00 +01:00,2013-07-01 01:00:00 +01:00,1
"""
CPCB_REPORT = """\
CENTRAL POLLUTION CONTROL BOARD,,,
Station,"Lake, Pune - MPCB,Fort, Pune - MPCB",,
,,,
"Lake, Pune - MPCB",,,
Prescribed Standards, ,0-60,0-4
Remarks,,,
From Date,To Date,PM2.5,CO
01-04-2020 00:00,01-04-2020 01:00,9.5,None
01-04-2020 01:00,01-04-2020 02:00,None,0.6
,,,
"Fort, Pune - MPCB",,,
Prescribed Standards, ,0-80,0-60
Remarks,,,
From Date,To Date,NO2,PM2.5
01-04-2020 00:00,01-04-2020 01:00,30,40
"""
CPCB_YEAR = """\
Timestamp,PM2.5 (µg/m³),NOx (ppb),AT (°C),TOT-RF (mm),BP (mmHg)
01-01-2020 00:00,NA,10,22,0,750.06
02-01-2020 00:00,43.5,10,22,0,750.06
"""
WAQI = """\
date, pm25, pm10, o3, co
2020/1/2, 112, 50, 42, 4
2020/1/1, , 20, 30, 5
"""
OPEN_METEO = """\
latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation
51.5,-0.16,23.0,3600,Europe/London,BST

time,temperature_2m (°C)
2024-12-29T09:15,1.0

time,temperature_2m (°C),rain (mm),wind_speed_10m (km/h)
2024-12-28T01:00,6.5,0.00,3.6
2024-12-28T02:00,5.5,0.10,7.2
"""
OPEN_METEO_JSON = json.dumps(
    {
        "latitude": 51.5,
        "longitude": -0.16,
        "utc_offset_seconds": 3600,
        "timezone": "Europe/London",
        "hourly_units": {"time": "iso8601", "temperature_2m": "°C"},
        "hourly": {"time": [f"2024-12-28T0{hour}:00" for hour in (1, 2, 3, 4)], "temperature_2m": [5, 6, None, None]},
    }
)
