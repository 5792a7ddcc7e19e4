package Examples
  model Shipping "Orders rise at time 2, and deliveries follow 3 later"
    PureDelay_me_FMU shipping(delayTime = 3, init = PureDelay_me_FMU.Init.SteadyState);
    Real stock(start = 20, fixed = true);
  equation
    shipping.inflow = if time >= 2 then 8 else 5;
    shipping.u = 0;
    der(stock) = shipping.outflow - 5;
  end Shipping;

  model DeadTime "der(x) = -x(t - 1), with x = 1 before the start"
    DelayFixed_me_FMU sensor(delayTime = 1, initialValue = 1);
    Real x(start = 1, fixed = true);
  equation
    sensor.u = x;
    sensor.u_delayTime = 0;
    der(x) = -sensor.y;
  end DeadTime;
end Examples;
